"""These functions imitate the output of nvidia-smi, kubectl and the tools that run on clusters."""

import json

RULE = "+" + "-" * 77 + "+\n"


def table(driver, cuda, *names, mode="Off"):
    text = f"Tue Mar  3 10:12:45 2026\n{RULE}"
    text += f"| NVIDIA-SMI {driver}   Driver Version: {driver}   CUDA Version: {cuda}     |\n"
    text += "| GPU  Name        Persistence-M| Bus-Id        Disp.A | Volatile Uncorr. ECC |\n"
    text += "|===============================+======================+======================|\n"
    for index, name in enumerate(names):
        text += f"|   {index}  {name:19} {mode}  | 00000000:0{index}:00.0 Off |          0 |\n"
        text += f"| 30%   34C    P8     9W /  70W |      0MiB / 15109MiB |   0%  Default |\n{RULE}"
    text += f"\n{RULE}| MIG devices:                    |\n"
    text += "|  0    1   0   0  |     11MiB / 20096MiB | 42      0 |  3   0    2    0    0 |\n"
    text += "| Processes:                                                                  |\n"
    return text + f"|    0   N/A  N/A      1234      C   python                 300MiB |\n{RULE}"


def listing(*names):
    text = ""
    for index, name in enumerate(names):
        text += f"GPU {index}: {name} (UUID: GPU-{index}1f3c)\n"
        text += "  MIG 3g.20gb     Device  0: (UUID: MIG-77aa)\n" * ("A100" in name)
    return text


def prefixed(prefix, text):
    return "".join(f"{prefix}{line}\n" for line in text.splitlines())


def interleaved(*texts):
    lines = [text.splitlines(keepends=True) for text in texts]
    return "".join(one[i] for i in range(max(map(len, lines))) for one in lines if i < len(one))


def devices_json(driver, *devices):
    devices = [{"name": name, "capability": capability} for name, capability in devices]
    return json.dumps({"driver": {"version": driver}, "devices": devices}, indent=2) + "\n"


def node(name, gpus=0, **labels):
    labels = {"nvidia.com/" + key.replace("_", "."): value for key, value in labels.items()}
    status = {"capacity": {"cpu": "8", "nvidia.com/gpu": str(gpus)}}
    return {"kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status}


def kubectl(*nodes):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": nodes}, indent=4)
