dataset: briar
source: >-
  IARPA's BRIAR programme gives access by agreement: https://www.iarpa.gov/research-programs/briar
terms: Those of your agreement. No redistribution. Its sidecars hold personal details, which no manifest copies.
layout: "{BRS1,BTS1}/G00021/{controlled,field}/<activity or distance>/wb/G00021_set1_struct_45efd745.mp4"
protocols:
  standard: {gallery: person, probe: clip}
