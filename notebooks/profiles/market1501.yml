# The run in reports/market1501/: the words study as in `quick`, and the somatotype networks as far as two cores allow.
profile: market1501

validation_pictures: 0
core_pictures: 0
transfer_pictures: 0
enrolled_pictures: 0

unified_people: 400

inception_height: 139
inception_head_only: false
inception_epochs: 7
inception_rate: 6.0e-4
unified_inception_epochs: 8

siamese_epochs: 3
unified_siamese_epochs: 4

ours_fit_pictures: 0
ours_epoch_size: 40000
ours_epochs: 9
