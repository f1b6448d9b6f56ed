// This header tests one of torch's macros without including the header that defines it.
#pragma once

#ifdef TORCH_ARG
#define IN_OWN_HEADER "TORCH_ARG"
#else
#define IN_OWN_HEADER "none"
#endif
