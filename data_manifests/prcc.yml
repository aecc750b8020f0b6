dataset: prcc
source: >-
  Yang et al., Person Re-identification by Contour Sketch under Moderate Clothing Change (TPAMI 2019). Get it from
  https://www.isee-ai.cn/~yangqize/clothing.html
terms: Research, on its authors' terms.
layout: "rgb/{train,val}/092/A_cropped_rgb010.jpg and rgb/test/{A,B,C}/001/cropped_rgb010.jpg"
counts: {all: 33698, people: 221}
# Multi-shot: every picture from camera A is in the gallery.
protocols:
  changed-clothes: {gallery: image, probe: image, exclude: [camera, outfit], rows: {probe: {camera: [C]}}}
  same-clothes: {gallery: image, probe: image, exclude: [camera], require: [outfit], rows: {probe: {camera: [B]}}}
  general: {gallery: image, probe: image, exclude: [camera]}
