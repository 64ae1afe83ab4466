// What every page loads.

import "./actions.js";
import "./charts.js";
import "./controls.js";
import "./keys.js";
import "./palette.js";
import "./period.js";
import "./place.js";
import "./pulse.js";
