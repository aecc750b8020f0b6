# The words paper's settings, for your own data and a GPU. docs/words.md says which of them are our reading.
profile: paper

backbone: resnet101.tv_in1k
pretrained: true
height: 256
width: 128
held_out_share: 0.2
template_step: 6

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

# Where the cohort stands in for data that you lack, it is drawn at the networks' size.
cohort_height: 256
