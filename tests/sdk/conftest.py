import pytest

from eshkol.simulation import reveal
from samples import ENGLISH, scored


@pytest.fixture(scope="session")
def marked(client):
    """Makes the English example's question, with its first `count` suggestions marked."""
    texts, truth = scored(ENGLISH)
    order = reveal(client.question(texts, scale=[0, 1, 2]), truth, 35)

    def question(count=35, **settings):
        made = client.question(texts, scale=[0, 1, 2], **settings)
        for index in order[:count]:
            made.mark(index, truth[index], purpose="suggested")
        return made

    return question
