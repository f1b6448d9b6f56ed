#pragma once

#ifdef TORCH_ARG
#define IN_OWN_HEADER "TORCH_ARG"
#else
#define IN_OWN_HEADER "none"
#endif
