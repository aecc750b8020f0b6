dataset: mevid
source: >-
  Davila et al., MEVID (WACV 2023). https://github.com/Kitware/MEVID links to the files.
terms: Open, on the terms that the MEVA site gives with the download.
layout: "bbox_{train,test}/0201/0201O003C330T004F00192.jpg, with {train,test}_name.txt, track_{train,test}_info.txt
  and query_IDX.txt"
counts: {train: 6338, test: 1754, people: 158}
protocols:
  general: {gallery: clip, probe: clip, exclude: [camera]}
  changed-clothes: {gallery: clip, probe: clip, exclude: [camera, outfit]}
  same-clothes: {gallery: clip, probe: clip, exclude: [camera], require: [outfit]}
