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

# The report's first page.
question: How well can people be recognised from pictures of their whole bodies, and how much of that is body shape?
figure: [parts, ours-cmc, cmc]  # the first of these that the run has
limits: [Clothes, Sessions, Near-copies, Scenes, Core, Inception, Short training, Weights]  # notes that are limits, unless they passed
models:
  untrained: A network trained on ImageNet's photographs, which has met none of these people. It is the baseline.
  LCRIM: Learns to describe bodies in words, such as stocky or long-legged, and then to tell people apart [1].
  NLCRIM: The same network, without the words [1].
  fused: The mean of LCRIM's and NLCRIM's scores [1].
  inception: Inception V3, trained to name people. New people are matched on its features [2].
  siamese: A small network that learns to say whether two pictures show one person [2].
  ours: This study's own recipe, which notebook 10 builds.
  + LDA: The model with our post-processing, a linear discriminant analysis of each horizontal stripe of its features.
papers:
  "[1]": Myers et al. (2023), Recognizing People by Body Shape Using Deep Networks of Images and Words, arXiv 2305.19160.
  "[2]": >-
    Danelakis and Theoharis, Image-Based Somatotype as a Biometric Trait for Non-Collaborative Person Recognition at a
    Distance and On-The-Move.
terms:
  probe, gallery: A probe is a picture or clip of someone to be found. The gallery holds the people who are known.
  rank-1, rank-5, rank-10: The share of probes whose own person is the best match, or among the best five or ten.
  mAP: Mean average precision. It is high when all of a person's gallery entries come before other people's.
  AUC: The chance that two pictures of one person score higher than two of different people.
  chance: What random scores would give.
