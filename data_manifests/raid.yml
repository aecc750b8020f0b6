dataset: raid
source: >-
  Das et al., Consistent Re-identification in a Camera Network (ECCV 2014). Get RAiD_4Cams.mat from
  https://github.com/dasabir/RAiD_Dataset
terms: Its README states no licence. Ask its authors before any use but research.
layout: "RAiD_4Cams.mat"
counts: {all: 6920, people: 41}
protocols:
  all-cameras: {gallery: image, probe: image, exclude: [camera]}
  cameras-1-2: {gallery: image, probe: image, exclude: [camera], rows: {gallery: {camera: [2]}}}
  cameras-1-3: {gallery: image, probe: image, exclude: [camera], rows: {gallery: {camera: [3]}}}
  cameras-1-4: {gallery: image, probe: image, exclude: [camera], rows: {gallery: {camera: [4]}}}
