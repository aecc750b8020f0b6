# The run in reports/prcc/: real people in changed clothes, on two cores.
profile: prcc

validation_pictures: 0
core_pictures: 0
transfer_pictures: 0

validation_people: 20
control_pictures: 1500

transfer_epochs: 1
transfer_retrained: [body only]

enrolled_pictures: 2600
enrolled_probes: 800
unknown_probes: 200
siamese_epochs: 1

ours_fit_pictures: 4000
ours_epoch_size: 8000
ours_retrained: [head only, feet only, body only, outline only]
