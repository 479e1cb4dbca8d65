"""English forms that a stemmer cannot trace to their word."""

_FORMS = """
become became; begin began begun; break broke broken; bring brought; build built; buy bought; catch caught;
child children; choose chose chosen; come came; deal dealt; draw drew drawn; drink drank drunk; drive drove driven;
eat ate eaten; fall fell fallen; feed fed; feel felt; fight fought; find found; fly flew flown; foot feet;
forget forgot forgotten; freeze froze frozen; get got gotten; give gave given; go went gone goes; grow grew grown;
hang hung; hear heard; hide hid hidden; hold held; index indices; keep kept; know knew known; learn learnt;
lose lost; make made; man men; mean meant; meet met; mouse mice; override overrode overridden;
overwrite overwrote overwritten; pay paid; person people; rebuild rebuilt; rewrite rewrote rewritten;
ride rode ridden; run ran; say said; see saw seen; seek sought; sell sold; send sent; shoot shot; show shown;
sing sang sung; sit sat; sleep slept; speak spoke spoken; spend spent; stand stood; steal stole stolen; stick stuck;
swim swam swum; take took taken; teach taught; tell told; think thought; throw threw thrown; tooth teeth;
understand understood; wake woke woken; wear wore worn; wife wives; win won; woman women; write wrote written
"""

BASE_FORMS = {form: base for base, *forms in map(str.split, _FORMS.split(";")) for form in forms}
