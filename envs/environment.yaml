# Written by `make lock`. Jobs run in it under `--sdm conda`, and its digest stands for their
# libraries, so each one is pinned.
name: kernelsweep
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - chardet==7.8.0
      - filelock==4.7.0
      - h5py==3.16.0
      - idx2numpy==1.2.3
      - liac-arff==2.5.0
      - llvmlite==0.50.0
      - matplotlib==3.11.2
      - ml-dtypes==0.7.0
      - mlxtend==0.25.0
      - natsort==8.4.0
      - numba==0.68.1
      - numpy==2.5.5
      - pandas==3.1.2
      - pillow==13.0.0
      - platformdirs==4.16.0
      - pooch==1.9.0
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-calamine==0.12.0
      - ruamel-yaml==0.19.1
      - safetensors==0.8.0
      - scikit-learn==1.10.0
      - scipy==1.18.1
      - snakemake==9.27.2
      - snakemake-executor-plugin-slurm==2.8.0
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
