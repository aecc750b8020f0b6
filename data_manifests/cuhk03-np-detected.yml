dataset: cuhk03-np-detected
source: >-
  CUHK03 (Li et al., CVPR 2014) in the 767/700 split of Zhong et al. (CVPR 2017). See CUHK03-NP in
  https://github.com/zhunzhong07/person-re-ranking
terms: Academic research only, on its authors' terms. No redistribution.
counts: {train: 7365, gallery: 5332, probe: 1400}
protocols:
  standard: {gallery: image, probe: image, exclude: [camera]}
