dataset: vc-clothes
synthetic: true
source: >-
  When Person Re-identification Meets Changing Clothes (CVPR Workshops 2020). Get it from
  https://wanfb.github.io/dataset.html
terms: Apache-2.0.
layout: "{train,query,gallery}/0001-02-03-04.jpg"
counts: {train: 9449, gallery: 8591, probe: 1020}
# The published settings go by camera alone. The strict one also ignores any mate who did not change.
protocols:
  changed-clothes:
    {gallery: image, probe: image, exclude: [camera], rows: {gallery: {camera: [3, 4]}, probe: {camera: [3, 4]}}}
  same-clothes:
    {gallery: image, probe: image, exclude: [camera], rows: {gallery: {camera: [2, 3]}, probe: {camera: [2, 3]}}}
  general: {gallery: image, probe: image, exclude: [camera]}
  changed-clothes-strict:
    {gallery: image, probe: image, exclude: [camera, outfit], rows: {gallery: {camera: [3, 4]}, probe: {camera: [3, 4]}}}
