dataset: casia-b
source: >-
  Yu, Tan and Tan, A Framework for Evaluating the Effect of View Angle, Clothing and Carrying Condition on Gait
  Recognition (ICPR 2006). Get Dataset B's silhouettes from http://www.cbsr.ia.ac.cn/english/Gait%20Databases.asp
terms: Research, on its authors' terms.
layout: "001/nm-01/090/001-nm-01-090-001.png"
counts: {people: 124}
# A probe searches the gallery of each view but its own. Validation people enrol and probe with the same walks.
protocols:
  changed-clothes:
    gallery: clip
    each: view
    rows: {gallery: {walk: [nm-01, nm-02, nm-03, nm-04]}, probe: {walk: [cl-01, cl-02]}}
  normal:
    gallery: clip
    each: view
    rows: {gallery: {walk: [nm-01, nm-02, nm-03, nm-04]}, probe: {walk: [nm-05, nm-06]}}
  bag:
    gallery: clip
    each: view
    rows: {gallery: {walk: [nm-01, nm-02, nm-03, nm-04]}, probe: {walk: [bg-01, bg-02]}}
