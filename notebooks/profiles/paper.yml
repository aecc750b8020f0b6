# The papers' settings, for your own data and a GPU. docs/reference/methods.md says which are our reading.
profile: paper

validation_pictures: 0
core_pictures: 0
transfer_pictures: 0
enrolled_pictures: 0

backbone: resnet101.tv_in1k
pretrained: true
height: 256
width: 128
held_out_share: 0.2
template_step: 6
detect: scenes
rated_frames: 100000 # all of a rated video

core_epochs: 50
core_batch: 64
core_rate: 5.0e-5
core_schedule: constant
core_patience: 5
core_degrees: 10.0

transfer_layers: [layer1, layer4]
transfer_epochs: 50
transfer_batch: 64
transfer_rate: 5.0e-5
transfer_schedule: constant
transfer_patience: 5
transfer_degrees: 10.0
transfer_frames: 5

inception_backbone: inception_v3.tv_in1k
inception_height: 299
inception_width: 299
inception_head_only: false
inception_epochs: 12
inception_batch: 10
inception_optimiser: sgd
inception_rate: 3.0e-4
inception_schedule: constant

siamese_height: 105
siamese_width: 105
siamese_epochs: 30
siamese_batch: 32
siamese_rate: 6.0e-5
siamese_schedule: constant

enrolled_people: 0
enrolled_frames: 5
unified_people: 0
unified_inception_epochs: 30
unified_siamese_epochs: 30
grid_test_share: 0.1
grid_inception_epochs: 12
grid_siamese_epochs: 30

# Notebook 10 is neither paper's. torchvision's weights need a lower rate than the default ResNet-18's.
control_pictures: 0
ours_fit_pictures: 50000
ours_epoch_size: 40000
ours_epochs: 25
ours_rate: 5.0e-4

# Where the cohort stands in for data that you lack, it is drawn at the networks' size, and its grid at SOMAset's.
cohort_height: 256
cohort_grid_people: 50
cohort_grid_outfits: 8
cohort_grid_poses: 250
