"""The words for sizes, in URLs, attributes and keys, each with the width that it suggests."""

PLAIN = 1_500  # the size that has no name, beside sizes that have
FULL = 10_000

_WORDS = {
    40: "tiny micro lqip low lowres lo icon",
    100: "thumb thumbs thumbnail thumbnails tn mini preview xs xsmall",
    200: "small sm mobile phone square",
    500: "medium med md mid tablet normal regular standard",
    1_600: "large lrg lg big desktop wide thickbox",
    2_000: "xl xxl xlarge huge high retina",
    2_560: "scaled rotated",  # WordPress's largest
    FULL: "full fullsize fullxfull zoom zoomed orig original originals hires hi highres master super max raw",
}
WIDTHS = {word: width for width, words in _WORDS.items() for word in words.split()}
