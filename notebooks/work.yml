# About how many pictures each notebook's networks train on and embed, for the time that `bodylib run` estimates.
# The expressions are Jinja's. They see the settings, and the data's numbers of pictures: rated, training, validation,
# test and painted. most(count, limit) takes a limit of 0 for none.
02_linguistic_core:
  - network: "[backbone, height, width]"
    trains: 0.75 * core_epochs * most(rated, core_pictures)
    embeds: (0.3 + 0.1 * core_epochs) * most(rated, core_pictures) + 3 * validation
03_identity_transfer:
  - network: "[backbone, height, width]"
    trains: >-
      2 * transfer_epochs * most(training, transfer_pictures)
      * (1 + transfer_retrained | length + (1 if transfer_other_layers else 0))
    embeds: >-
      2 * transfer_epochs * (validation + most(training, transfer_pictures) / 4)
      * (1 + transfer_retrained | length + (1 if transfer_other_layers else 0))
      + 3 * (validation + test + painted)
06_somatotype_identification:
  - network: "[inception_backbone, inception_height, inception_width]"
    trains: >-
      0 if inception_head_only else
      1.6 * inception_epochs * most(training, enrolled_pictures) + 4.5 * unified_inception_epochs * unified_people
    embeds: 2 * most(training, enrolled_pictures) + 6 * unified_people + 4 * unknown_probes + validation + test + painted
07_somatotype_verification:
  - network: "['siamese', siamese_height, siamese_width]"
    trains: 3.2 * siamese_epochs * most(training, enrolled_pictures) + 9 * unified_siamese_epochs * unified_people
    embeds: 3 * most(training, enrolled_pictures) + 10 * unified_people + 4 * unknown_probes + 2 * (validation + test) + painted
08_somaset_clothing_pose:  # the cohort's grid; other data rarely has one
  - network: "[inception_backbone, inception_height, inception_width]"
    trains: >-
      0 if data or inception_head_only else
      grid_inception_epochs * cohort_grid_people * cohort_grid_poses * (1.7 + grid_outfit_counts | length)
    embeds: 0 if data else 4 * cohort_grid_people * cohort_grid_poses
  - network: "['siamese', siamese_height, siamese_width]"
    trains: >-
      0 if data else 2 * grid_siamese_epochs * cohort_grid_people * cohort_grid_poses * (1.7 + grid_outfit_counts | length)
    embeds: 0 if data else 8 * cohort_grid_people * cohort_grid_poses
10_beyond_the_papers:
  - network: "[ours_backbone, ours_height, ours_width]"  # its three views are 1.6 pictures
    embeds: 1.6 * ((1 + ours_retrained | length) * most(training, ours_fit_pictures) + validation + test + painted)
  - network: "[backbone, height, width]"  # its own branch, and three of the papers' with an LDA
    trains: ours_epochs * ours_epoch_size
    embeds: 4 * (most(training, ours_fit_pictures) + most(validation, ours_fit_pictures) + validation) + 3 * (test + painted)
09_controls:
  - network: "[backbone, height, width]"
    trains: >-
      (0.75 * core_epochs * most(rated, core_pictures) if control_shuffled else 0)
      + (2 * (control_seeds - 1) + (1 if control_shuffled else 0)) * transfer_epochs * most(training, transfer_pictures)
    embeds: (2 * (control_seeds - 1) + (1 if control_shuffled else 0)) * (transfer_epochs * validation + test)
