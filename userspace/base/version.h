#pragma once

#define FLAMETAP_VERSION "0.1.0"
