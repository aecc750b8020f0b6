name: bodylib
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.14  # h5py has no build for 3.15 yet
  - make
  - pip
  - pip:
      - --editable .[dev]  # bodylib, with the libraries that pyproject.toml lists
