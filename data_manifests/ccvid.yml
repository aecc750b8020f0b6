dataset: ccvid
source: >-
  Gu et al., Clothes-Changing Person Re-identification with RGB Modality Only (CVPR 2022).
  https://github.com/guxinqian/Simple-CCReID links to the files.
terms: CC BY-NC-SA 4.0. Its authors ask that faces be masked in any picture that is shown.
layout: "session{1,2,3}/001_01/00001.jpg, with {train,query,gallery}.txt"
counts: {train: 948, gallery: 1074, probe: 834}
protocols:
  changed-clothes: {gallery: clip, probe: clip, exclude: [camera, outfit]}
  general: {gallery: clip, probe: clip, exclude: [camera]}
  same-clothes: {gallery: clip, probe: clip, exclude: [camera], require: [outfit]}
