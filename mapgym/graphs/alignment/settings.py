"""The constants that decide what is proposed and how it is described. They are part of an id's spec."""

import mapgym.graphs.alignment.agreement as agreement
import mapgym.graphs.alignment.blocks as blocks
import mapgym.graphs.alignment.edges as edges
import mapgym.graphs.alignment.proposer as proposer
from mapgym.graphs.alignment.columns import COLUMN_NAMES
from mapgym.graphs.alignment.draws import ANYWHERE
from mapgym.graphs.alignment.evidence import PENDING_DEGREE
from mapgym.graphs.alignment.rivals import NO_RIVAL
from mapgym.graphs.alignment.shortlists import LISTED
from mapgym.graphs.moves import MEMORY

SETTINGS = {
    "columns": [*COLUMN_NAMES, NO_RIVAL, PENDING_DEGREE, MEMORY],
    "edges": [edges.FEWEST_EDGES, edges.MOST_KINDS, edges.MOST_TELLING, edges.PROFILE],
    "agreement": [agreement.FLOOR, agreement.PRIOR, agreement.RECOUNT_SHARE, agreement.RECOUNT_LEAST],
    "candidates": [LISTED, proposer.OFFERED, proposer.HOPELESS, ANYWHERE],
    "order": [proposer.FOLLOWING_PARTS, proposer.WAITING, proposer.MOST_VISITS],
    "blocks": [proposer.BLOCK_PARTS, blocks.LARGEST_BLOCK, blocks.LEAST_FIT, blocks.WEAK_SUPPORT],
}
