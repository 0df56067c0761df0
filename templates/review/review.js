"use strict";
// The marking page. Every change is saved at once; saves go out one at a time, in order.
{% include "review/saving.js" %}
{% include "review/rubric.js" %}
{% include "review/comments.js" %}
{% include "review/editor.js" %}
