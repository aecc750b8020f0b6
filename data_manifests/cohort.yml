dataset: cohort
synthetic: true
source: Rendered by bodylib from the anny body model. Notebook 00 writes its manifests; docs/reference/cohort.md describes it.
terms: No real person is in it. anny is under Apache-2.0, and its assets under CC0.
protocols:
  changed-clothes: {gallery: person, probe: clip}
