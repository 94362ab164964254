"""Line-aligned corpus files."""


def aligned(folder, *columns):
    paths = [folder / f"column{number}" for number in range(len(columns))]
    for path, lines in zip(paths, columns, strict=True):
        path.write_text("".join(line + "\n" for line in lines))
    return ",".join(map(str, paths))
