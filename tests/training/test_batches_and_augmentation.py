import numpy as np
import pytest
import torch

from bodylib.training.augment import GREY, erase, move, recolour
from bodylib.training.batches import person_batches


def draws(count, columns):
    return torch.rand(count, columns, generator=torch.Generator().manual_seed(0))


def test_a_shift_is_as_many_pixels_across_as_down():
    picture = torch.zeros(1, 3, 40, 20)
    picture[..., 20, 10] = 1
    moved = move(picture, torch.tensor([[0.9, 0.5, 0.0, 1.0]]), degrees=0, shift=0.1)
    assert (moved[0, 0] > 0.99).nonzero().tolist() == [[16, 14]]


def test_recolouring_changes_colours_and_keeps_edges():
    pictures = torch.full((200, 3, 4, 4), 90 / 255)
    pictures[:, 0, :2] = 200 / 255
    changed = recolour(pictures, draws(200, 10), share=0.8)
    assert (changed != pictures).flatten(1).any(1).float().mean() == pytest.approx(0.8, abs=0.06)
    edged = (changed[:, :, 0, 0] - changed[:, :, 2, 0]) > 90 / 255
    assert (edged.sum(1) == 1).all() and edged.sum(0).min() > 35  # the edge stays in one channel, which may be any


def test_erasing_covers_one_box_of_the_stated_size():
    covered = (erase(torch.zeros(200, 3, 100, 60), draws(200, 5), share=0.5) == GREY)[:, 0]
    heights, widths = covered.any(2).sum(1), covered.any(1).sum(1)
    assert (covered.sum((1, 2)) == heights * widths).all()
    assert (heights > 0).float().mean() == pytest.approx(0.5, abs=0.08)
    assert 15 <= heights[heights > 0].min() < 20 and 65 < heights.max() <= 70 and widths.max() <= 42


def test_batches_are_runs_of_one_person_and_leave_no_picture_out():
    people = np.repeat(np.arange(6), [1, 3, 4, 5, 8, 11])  # 40 places, in runs of four
    batches = person_batches(people[:, None], 10, torch.Generator().manual_seed(0), each=4, pictures=75)
    assert [len(batch) for batch in batches] == [8] * 10
    runs = people[torch.cat(batches)].reshape(-1, 4)
    assert (runs == runs[:, :1]).all() and set(torch.cat(batches)[:40].tolist()) == set(range(32))
