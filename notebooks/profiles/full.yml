# The cohort results in reports/full/. Whatever is not named here is as in the notebooks' parameters cells.
profile: full

validation_pictures: 0
core_pictures: 0
transfer_pictures: 0
enrolled_pictures: 0

cohort_rated_outfits: 72
cohort_train_people: 677  # the paper's 577, and the validation people
cohort_train_clips: 2
cohort_test_people: 120
cohort_distractors: 30
cohort_unmated: 50
cohort_probe_clips: 2
cohort_test_frames: 5
validation_people: 100
control_pictures: 0

core_epochs: 8

transfer_layers: [layer1, layer4]
transfer_epochs: 4
transfer_batch: 64
transfer_rate: 5.0e-4
transfer_other_layers: [stem, layer3]

inception_height: 139
inception_head_only: false
inception_epochs: 4
inception_rate: 6.0e-4
unified_inception_epochs: 5
siamese_epochs: 4
unified_siamese_epochs: 4

cohort_grid_people: 50
cohort_grid_outfits: 8
cohort_grid_poses: 36
grid_test_share: 0.25
grid_outfit_counts: [3, 7]
grid_inception_epochs: 5
grid_siamese_epochs: 4

control_shuffled: true
control_seeds: 3

ours_fit_pictures: 12000
ours_epoch_size: 36000
ours_epochs: 5
