dataset: cuhk03-detected
source: >-
  Li et al., DeepReID (CVPR 2014). Ask its authors for cuhk03_release.zip:
  https://www.ee.cuhk.edu.hk/~xgwang/CUHK_identification.html
terms: Academic research only, on its authors' terms. No redistribution.
counts: {all: 14097, people: 1467}
protocols:
  multi-shot: {gallery: image, probe: image, exclude: [camera]}
