# The notebooks that `bodylib run` runs, in order. Your own come between the two lists, so the last see their models.
first:
  - 00_data
  - 01_annotation_averaging
  - 02_linguistic_core
  - 03_identity_transfer
  - 04_fusion_analysis
  - 06_somatotype_identification
  - 07_somatotype_verification
  - 08_somaset_clothing_pose
  - 10_beyond_the_papers
last:
  - 05_cmc_explorer
  - 09_controls

# Models that have one colour in every figure. Any other gets a spare one.
colours:
  LCRIM: "#0072B2"
  NLCRIM: "#D55E00"
  fused: "#009E73"
  core: "#CC79A7"
  inception: "#56B4E9"
  siamese: "#E69F00"
  ours: "#000000"
  untrained: "#999999"
  LCRIM + LDA: "#332288"
  NLCRIM + LDA: "#882255"
  fused + LDA: "#117733"
  inception + LDA: "#44AA99"
  colour histogram: "#999933"
