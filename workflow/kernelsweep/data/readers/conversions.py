"""The formats that are not read, and how to convert each."""

_PICKLE = "is a pickle, which can run code and so is never read"
_PARQUET = 'to_parquet("data.parquet")'
_ADVICE = {
    ".pt .pth .ckpt": f"PyTorch's format {_PICKLE}. Save its tensors again with "
    '`safetensors.torch.save_file(torch.load(PATH), "layers.safetensors")`, or use `ks.capture`',
    ".pkl .pickle .joblib": f"this {_PICKLE}. Save it again with `to_parquet` or `numpy.savez`",
    ".sav .zsav .por": f"SPSS files are not read. Run `pandas.read_spss(PATH).{_PARQUET}`, or "
    "save it from SPSS as Stata or CSV",
    ".sas7bdat .xpt": "SAS files are not read. Run "
    f'`pandas.read_sas(PATH, encoding="utf-8").{_PARQUET}`',
    ".rds .rda .rdata": "R's files are not read. In R, save the table with `write.csv`",
    ".json .jsonl": f"JSON is not read. Run `pandas.read_json(PATH).{_PARQUET}`",
    ".mtx": "Matrix Market files are not read. Run "
    '`scipy.sparse.save_npz("data.npz", scipy.io.mmread(PATH))`',
    ".zip .7z .tar .xz": "unpack this archive, and name the file within it",
}


def refuse_unread(suffix: str) -> None:
    for suffixes, advice in _ADVICE.items():
        if suffix in suffixes.split():
            raise ValueError(f"{advice}.")
