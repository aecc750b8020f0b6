dataset: ltcc
source: >-
  Qian et al., Long-Term Cloth-Changing Person Re-identification (ACCV 2020). Ask its authors:
  https://naiq.github.io/LTCC_Perosn_ReID.html
terms: Research, on its authors' terms.
layout: "{train,query,test}/103_1_c9_017008.png"
counts: {train: 9576, gallery: 7050, probe: 493}
protocols:
  changed-clothes: {gallery: image, probe: image, exclude: [camera, outfit]}
  general: {gallery: image, probe: image, exclude: [camera]}
  same-clothes: {gallery: image, probe: image, exclude: [camera], require: [outfit]}
