/* ==== Molecules =============================================================================== */
#include "api.h"

#include "elements.h"

#include "molecule.h"

#include "copy.h"

#include "store.h"

#include "draft.h"

#include "normalise.h"

#include "rings.h"

#include "matching.h"

#include "kekule.h"

#include "electrons.h"

#include "ring_list.h"

#include "aromatic.h"

#include "perceive.h"

#include "builder.h"

#include "text.h"

#include "smiles_mistakes.h"

#include "smiles_grammar.h"

#include "smiles.h"

#include "sd.h"

#include "ctab.h"

#include "v2000.h"

#include "v3000.h"

#include "molfile.h"
