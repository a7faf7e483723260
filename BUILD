exports_files(["README.md"])
