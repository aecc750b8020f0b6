dataset: market1501
source: >-
  Zheng et al., Scalable Person Re-identification: A Benchmark (ICCV 2015). Get it from its authors:
  https://zheng-lab.cecs.anu.edu.au/Project/project_reid.html
terms: Research only. No redistribution and no commercial use.
layout: "{bounding_box_train,bounding_box_test,query}/0810_c4s4_037210_01.jpg"
counts: {train: 12936, gallery: 15913, probe: 3368}
protocols:
  standard: {gallery: image, probe: image, exclude: [camera]}
