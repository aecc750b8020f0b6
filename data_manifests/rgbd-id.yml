dataset: rgbd-id
source: >-
  IAS-Lab RGBD-ID, from the University of Padua. Its page is
  http://robotics.dei.unipd.it/reid/index.php/8-dataset/5-overview-iaslab; ask the lab if the files are gone.
terms: On the lab's terms, which come with the data.
layout: "{Training,TestingA,TestingB}/000/<frame>_rgb.jpg, each with its <frame>_userMap.pgm"
counts: {people: 11}
protocols:
  enrolled: {gallery: person, probe: image, enrolled: true}
