"""Manifests, protocols, splits, checks and crops."""

from bodylib.data.cards import Protocol, other_protocols, protocol_of
from bodylib.data.checks import check_data, rows_and_checks
from bodylib.data.frames import every_nth_frame, fewer_recordings, spread_frames
from bodylib.data.manifest import join_manifests, label
from bodylib.data.omissions import passed_over
from bodylib.data.ratings import pictured
from bodylib.data.splits import assign_splits, hold_out, shuffled, split_people
from bodylib.data.trials import Trial, same_clothes
