"""Estimate how long CAL (Gu et al. 2022) would train on PRCC here: its schedule, at its network's measured speed.

Only the backbone's steps are timed, with no loading, losses or tests, so the estimate is low.
"""

import statistics
import timeit

import torch
from harness import CPU
from torchvision.models import resnet50

from bodylib import choose_hardware

SAMPLES = 60 * 17_896  # epochs of PRCC's training pictures
BATCH = 16  # CAL has 64, which takes four times the memory

hardware, network = choose_hardware("cpu"), resnet50().to(memory_format=torch.channels_last)
network.layer4[0].conv2.stride = network.layer4[0].downsample[0].stride = (1, 1)  # as CAL has it
optimiser = torch.optim.Adam(network.parameters())
pictures = torch.rand(BATCH, 3, 384, 192).contiguous(memory_format=torch.channels_last)


def step() -> None:
    with hardware.autocast():
        network(pictures).mean().backward()
    optimiser.step()
    optimiser.zero_grad()


rate = BATCH / statistics.median(timeit.repeat(step, number=1, repeat=4)[1:])
print(f"{CPU}, {hardware.precision}: {rate:.2f} pictures/s, so about {SAMPLES / rate / 3600:.0f} hours.")
