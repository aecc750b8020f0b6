dataset: somaset
synthetic: true
source: >-
  Barbosa et al., Looking Beyond Appearances (CVIU 2018). Get it from https://www.kaggle.com/vicolab/somaset
terms: CC BY-NC-SA 4.0.
layout: "<person>/<outfit>/<pose>.jpg, as in 01/08/0250.jpg"
counts: {all: 100000, people: 50}
protocols:
  changed-clothes: {gallery: person, probe: image, exclude: [outfit]}
