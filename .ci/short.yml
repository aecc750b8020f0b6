# The quick profile, cut down. tests/check_learning.py rests on the first group.
# LCRIM fails its check at 96x48 with a third of the pictures, so the words study keeps its size.
transfer_epochs: 3
enrolled_people: 100
enrolled_pictures: 1600
cohort_test_frames: 2

resamples: 200
control_pictures: 1
unknown_probes: 100
unified_people: 30
unified_siamese_epochs: 1
cohort_grid_people: 6
grid_siamese_epochs: 1
ours_backbone: resnet18.a1_in1k
ours_height: 64
ours_width: 32
ours_epoch_size: 256
