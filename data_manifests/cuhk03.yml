dataset: cuhk03
source: >-
  Li et al., DeepReID (CVPR 2014). Ask its authors for cuhk03_release.zip:
  https://www.ee.cuhk.edu.hk/~xgwang/CUHK_identification.html
terms: Academic research only, on its authors' terms. No redistribution.
layout: "cuhk-03.mat, or {labeled,detected}/{bounding_box_train,bounding_box_test,query}/0001_c1_5.png"
counts: {all: 14096, people: 1467}
protocols:
  multi-shot: {gallery: image, probe: image, exclude: [camera]}
