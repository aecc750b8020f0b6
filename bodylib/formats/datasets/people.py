"""Sets that are folders of pictures: Market-1501, RGBD-ID and SOMAset."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bodylib.data.columns import BOX
from bodylib.data.omissions import without
from bodylib.formats.datasets.tree import PICTURES, LayoutError, files, find, left_out, named, only, other_files
from bodylib.formats.images import read_labels

SPLITS = ("train", "gallery", "probe")
MARKET = ("bounding_box_train", "bounding_box_test", "query")


def by_split(three: Sequence[Path], pattern: str, columns: list[str]) -> pd.DataFrame:
    """The pictures of a training, a gallery and a probe folder, whose names give `columns`."""
    rows = [(*row, split) for split, folder in zip(SPLITS, three, strict=True) for row in named(folder, pattern)]
    return pd.DataFrame(rows, columns=["path", *columns, "split"])


def market1501(root: Path) -> pd.DataFrame:
    """`0810_c4s4_037210_01.jpg` is person 0810 from camera 4. Person -1 is junk and 0000 a distractor."""
    table = by_split(find(root, MARKET), r"(-1|\d{4})_c(\d)s\d", ["identity", "camera"])
    table = without(table, table["identity"] == "-1", "Junk boxes (person -1)")
    table = table[["path", "identity", "split", "camera"]].reset_index(drop=True)
    return table.assign(distractor=table["identity"] == "0000")


def rgbd_id(root: Path) -> pd.DataFrame:
    """Whole scenes, boxed by their masks. The training pictures are the gallery too, so no row says `gallery`."""
    rows, empty = [], []
    for session, split in {"Training": "train", "TestingA": "probe", "TestingB": "probe"}.items():
        (folder,) = find(root, [session])
        masks = {path.lower(): path for path, _, _ in files(folder, {".pgm"})}
        for path, above, name in files(folder):
            stem, marker, _ = path.lower().rpartition("_rgb.")
            if not (above and marker and (mask := masks.get(f"{stem}_usermap.pgm"))):
                raise LayoutError(f"{path} is not a frame in a person's folder, with its mask beside it.")
            if box := _box(read_labels(mask)):
                rows.append((path, above[-1], split, session, session, *box))
            else:
                empty.append(name)
    left_out("as their masks are empty", empty)
    return pd.DataFrame(rows, columns=["path", "identity", "split", "session", "condition", *BOX])


def _box(labels: np.ndarray) -> tuple[int, ...]:
    """x, y, width and height of the largest user in a mask: the tracker also numbers passers-by and furniture."""
    users, sizes = np.unique(labels[labels > 0], return_counts=True)
    if not users.size:
        return ()
    person = labels == users[sizes.argmax()]
    across, down = np.flatnonzero(person.any(axis=0)), np.flatnonzero(person.any(axis=1))
    return across[0], down[0], across[-1] - across[0] + 1, down[-1] - down[0] + 1


def somaset(root: Path) -> pd.DataFrame:
    """`01/08/0250.jpg` is person 01 in their outfit 08 and pose 0250."""
    rows, homes, strays = [], set(), []
    passed: Counter[str] = Counter()
    for path, above, name in files(root, PICTURES, passed):
        labels = (*above[-2:], name.partition(".")[0])
        if [len(label) for label in labels] == [2, 2, 4] and "".join(labels).isdigit():
            rows.append((path, *labels))
            homes.add(above[:-2])
        else:
            strays.append(name)
    only([[root.joinpath(*home)] for home in sorted(homes)], root, ["numbered people"])
    other_files(root, passed)
    left_out("as not named by person, outfit and pose", strays)
    return pd.DataFrame(rows, columns=["path", "identity", "outfit", "pose"])
