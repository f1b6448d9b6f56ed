"""./dev demo"""

from __future__ import annotations

from tools import environment
from tools.environment import PYTHON
from tools.shell import run, step

_RUN_NMS = """
import torch, torchvision, mmdet_ops
device = "cuda" if torch.cuda.is_available() else "cpu"
torch.manual_seed(0)
corners = torch.rand(2000, 2) * 400
boxes = torch.cat([corners, corners + 40 + torch.rand(2000, 2) * 60], 1).to(device)
scores = torch.rand(2000).to(device)
_, kept = mmdet_ops.nms(boxes, scores, 0.5)
assert torch.equal(kept, torchvision.ops.nms(boxes, scores, 0.5))
print(f"NMS on {device} kept {len(kept)} of {len(boxes)} boxes, the same ones as torchvision.")
"""

_EXPECT_REFUSAL = """
try:
    import mmdet_ops
except ImportError as error:
    assert error.arch_report["severity"] == "error"
    print("ImportError:", error)
else:
    raise SystemExit("the guard let the import through")
"""


def main(arguments: list[str]) -> None:
    environment.set_up(testing=False)
    environment.build_product(testing=False)
    env = {"PYTHONPATH": str(environment.build_example())}
    step("Running NMS")
    run(PYTHON, "-c", _RUN_NMS, env=env)

    stranger = "NVIDIA H100" if "7.5" in environment.real_gpus() else "GeForce RTX 2080 Ti"
    for gpu, why in ((stranger, "the module was not built for"), ("GT 730", "libtorch lacks too")):
        step(f"Importing on a simulated {gpu}, which {why}")
        what_if = {
            "TORCH_ARCH_GUARD_GPUS": gpu,
            "CUDA_VISIBLE_DEVICES": "0",
            "TORCH_ARCH_GUARD": "",
        }
        run(PYTHON, "-c", _EXPECT_REFUSAL, env={**env, **what_if})
