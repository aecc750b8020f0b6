# The cohort results in reports/full/. Whatever is not named here is as in the notebooks' parameters cells.
profile: full

cohort_rated_outfits: 72
cohort_train_people: 677  # the paper's 577, and the validation people
cohort_train_clips: 2
cohort_test_people: 120
cohort_distractors: 30
cohort_unmated: 50
cohort_probe_clips: 2
cohort_test_frames: 5
validation_people: 100

core_epochs: 8

transfer_layers: [layer1, layer4]
transfer_epochs: 4
transfer_batch: 64
transfer_rate: 5.0e-4
transfer_other_layers: [stem, layer3]
