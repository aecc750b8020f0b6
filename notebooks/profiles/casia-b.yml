# The run in reports/casia-b/: silhouettes across views, on two cores.
profile: casia-b

validation_pictures: 0
core_pictures: 0
transfer_pictures: 0
enrolled_pictures: 0

validation_people: 12
control_pictures: 6000
transfer_frames: 3
template_step: 12

height: 64
width: 48
transfer_epochs: 2

ours_height: 128
ours_width: 64
ours_fit_pictures: 6000
ours_epoch_size: 36000
