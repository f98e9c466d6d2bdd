title: "Fig. 8: MOD against MOD+"
layout: none
figures: [fig8]
