from matplotlib.text import Text

# As a formula the first would not even parse, and a legend would skip the second.
ODD_NAMES = ["US$ ^^ AU$", "_hidden", "a<b & c"]


def drawn_texts(display):
    """Draw the figure, and give its texts that are shown as typed."""
    display.figure_.draw_without_rendering()
    texts = display.figure_.findobj(Text)
    return {text.get_text() for text in texts if not text.get_parse_math()}


def row_names(display):
    return [label.get_text() for label in display.ax_.get_yticklabels()]
