"""This module has the projects that bench_build.py builds, each written for torch's own builder."""

import shutil
from pathlib import Path

from tools import toolchains

TWO_FILES = Path(__file__).parent / "two_files"

# Each check leaves `results`, which must be the same whoever built the project.
CHECK_TWO_FILES = """
import op
x = torch.randn(50)
results = op.leaky_and_mask(x, 0.1)
assert torch.equal(results[0], torch.nn.functional.leaky_relu(x, 0.1))
"""
CHECK_SCATTER = """
import torch_scatter as s
from torch.autograd import grad
source = torch.randn(40, 3, requires_grad=True)
index = torch.arange(40) // 5
starts = torch.arange(0, 41, 5)
results = [s.gather_coo(source, index), s.gather_csr(source[:8], starts)]
for how in ("sum", "mean", "min", "max"):
    expected = getattr(torch, {"min": "amin", "max": "amax"}.get(how, how))(source.view(8, 5, 3), 1)
    for got in (
        s.scatter(source, index, 0, reduce=how),
        s.segment_coo(source, index, reduce=how),
        s.segment_csr(source, starts, reduce=how),
    ):
        gradients = [grad(one.sum(), source, retain_graph=True) for one in (got, expected)]
        torch.testing.assert_close((got, gradients[0]), (expected, gradients[1]))
        results += [got, *gradients[0]]
"""
CHECK_CLUSTER = """
import torch_cluster as c
points = torch.rand(60, 3)
row, column = edges = c.knn_graph(points, 4)
nearest = torch.cdist(points, points).argsort()[:, 1:5]
assert torch.equal(row.view(60, 4).sort().values, nearest.sort().values)
results = [edges, c.radius_graph(points, 0.3), c.grid_cluster(points, torch.full((3,), 0.25))]
results += [c.fps(points, ratio=0.25, random_start=False), c.graclus_cluster(row, column)]
results += [c.random_walk(row, column, torch.arange(60), 5)]
"""

INLINE = '''
from torch.utils.cpp_extension import load_inline
import torch
cuda = """
__global__ void square_kernel(const float* input, float* output, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) output[i] = input[i] * input[i];
}
torch::Tensor square(torch::Tensor input) {
  if (!input.is_cuda()) return input * input;
  auto output = torch::empty_like(input);
  square_kernel<<<(input.numel() + 255) / 256, 256>>>(
      input.data_ptr<float>(), output.data_ptr<float>(), input.numel());
  return output;
}"""
module = load_inline("inline", "torch::Tensor square(torch::Tensor);", cuda, functions="square")
assert module.square(torch.tensor([3.0])).item() == 9
'''
REPEATED = """
from torch.utils.cpp_extension import load_inline
import torch
for n in range(4):
    source = f"torch::Tensor shift(torch::Tensor x) {{ return torch::sin(x) + {n}; }}"
    assert load_inline(f"shift{n}", source, functions="shift").shift(torch.zeros(1)).item() == n
"""
# This source uses a class that it never names, so it does not compile with pruned headers.
FALLBACK = """
from torch.utils.cpp_extension import load_inline
import torch
source = "std::string step(at::Tensor t) { return t.grad_fn()->name(); }"
module = load_inline("unnamed", source, functions="step")
assert module.step(torch.ones(1, requires_grad=True) * 2) == "MulBackward0"
"""


def copy_of(project):
    """Returns a function that copies the project, a path or a requirement, to a new directory."""
    source = project if isinstance(project, Path) else toolchains.sources(project)
    return lambda directory: shutil.copytree(source, directory)


def script(text):
    def write(directory):
        directory.mkdir()
        (directory / "jit.py").write_text(text)

    return write


def change_the_import(directory):
    for name, module in (("setup.py", "setuptools"), ("jit.py", "jit")):
        if (directory / name).exists():
            old, new = "from torch.utils.cpp_extension ", f"from torch_arch_guard.{module} "
            (directory / name).write_text((directory / name).read_text().replace(old, new))


def edit_the_kernel(directory):
    source = directory / "op_cuda.cu"
    source.write_text(source.read_text().replace("input[i] > Scalar(0)", "input[i] >= Scalar(0)"))
