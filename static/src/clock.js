// The one time axis of a page of evidence: what span is shown, and where the cursor is.

/**
 * These mirror views/panel.go.
 * @typedef {[number, number]} Span
 * @typedef {{span: Span, label: string}} Shade
 * @typedef {{whole: Span, home: Span, shown: Span, shades?: Shade[]}} ClockData
 *
 * @typedef {{element: HTMLElement, edges: () => Span, draw: () => void, point: (at: number | null) => void}} Follower
 *   edges are the plot's left and right, in pixels from its element's left
 */

const LEAST_SPAN = 0.5;
const LEAST_DRAG = 5;
const TICK_STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400];

/** Writes minutes and seconds, as 1:05 or 62:03.5. @param {number} time in seconds */
export function formatTime(time) {
  const tenths = Math.round(10 * Math.abs(time));
  const seconds = (tenths % 600) / 10;
  return `${time < 0 && tenths > 0 ? "−" : ""}${Math.floor(tenths / 600)}:${seconds < 10 ? "0" : ""}${seconds}`;
}

/** @param {HTMLElement} parent @param {string} className */
export function addLayer(parent, className) {
  return parent.appendChild(Object.assign(document.createElement("div"), { className, hidden: true }));
}

/** @param {HTMLElement} element */
function isInSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

export class Clock {
  /** @param {ClockData} data @param {() => void} onZoom */
  constructor({ whole, home, shown, shades }, onZoom) {
    this.whole = whole;
    this.home = home;
    /** @type {Span} */
    this.shown = shown;
    this.shades = shades ?? [];
    this.onZoom = onZoom;
    /** @type {(Follower & {cursor: HTMLElement})[]} */
    this.followers = [];
    this.frame = 0;
  }

  get isHome() {
    return this.shown[0] === this.home[0] && this.shown[1] === this.home[1];
  }

  /** Gives round times in the shown span. @param {number} width in pixels */
  ticks(width) {
    const [from, to] = this.shown;
    const wanted = (to - from) / Math.max(width / 80, 2);
    const step = TICK_STEPS.find((each) => each >= wanted) ?? wanted;
    const first = Math.ceil(from / step);
    return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step);
  }

  /** Shows a span, moved to lie within the whole. @param {Span} span */
  show([from, to]) {
    const [first, last] = this.whole;
    const length = Math.min(Math.max(to - from, LEAST_SPAN), last - first);
    const start = Math.max(first, Math.min((from + to - length) / 2, last - length));
    this.shown = from === this.home[0] && to === this.home[1] ? this.home : [start, start + length];
    this.point(null);
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      // Those out of sight are drawn when the zoom has come to rest.
      for (const follower of this.followers.filter(({ element }) => isInSight(element))) follower.draw();
    });
    this.onZoom();
  }

  /** @param {number} factor under 1 zooms in @param {number} [around] the time that stays in place */
  scale(factor, around = (this.shown[0] + this.shown[1]) / 2) {
    this.show([around + factor * (this.shown[0] - around), around + factor * (this.shown[1] - around)]);
  }

  /** @param {number} share of the shown span */
  pan(share) {
    const [from, to] = this.shown;
    this.show([from + share * (to - from), to + share * (to - from)]);
  }

  /** Moves the cursor of every follower. @param {number | null} at */
  point(at) {
    const [from, to] = this.shown;
    for (const { cursor, edges, point } of this.followers) {
      cursor.hidden = at === null;
      point(at);
      if (at === null) continue;
      const [left, right] = edges();
      cursor.style.left = `${left + ((right - left) * (at - from)) / (to - from)}px`;
      cursor.dataset.time = formatTime(to - from > 60 ? Math.round(at) : at);
    }
  }

  /** @param {Follower} follower */
  add(follower) {
    const { element, edges } = follower;
    this.followers.push({ ...follower, cursor: addLayer(element, "cursor") });
    const brush = addLayer(element, "brush");
    /** @param {MouseEvent} event */
    const placeOf = ({ clientX }) => {
      const [left, right] = edges();
      const x = Math.max(left, Math.min(clientX - element.getBoundingClientRect().left, right));
      const share = (x - left) / (right - left);
      return { x, share, time: this.shown[0] + share * (this.shown[1] - this.shown[0]) };
    };
    /** @type {ReturnType<typeof placeOf> & {pans: boolean} | null} */
    let grabbed = null;
    const letGo = () => {
      grabbed = null;
      brush.hidden = true;
    };
    element.addEventListener("pointerdown", (event) => {
      if (event.button !== 0 || !(event.target instanceof HTMLCanvasElement)) return;
      grabbed = { ...placeOf(event), pans: event.shiftKey };
      event.target.setPointerCapture(event.pointerId);
      this.point(grabbed.time);
    });
    element.addEventListener("pointermove", (event) => {
      const place = placeOf(event);
      if (grabbed?.pans) {
        this.pan(grabbed.share - place.share);
        grabbed.share = place.share;
        return;
      }
      this.point(place.time);
      if (!grabbed) return;
      brush.hidden = false;
      Object.assign(brush.style, { left: `${Math.min(place.x, grabbed.x)}px`, width: `${Math.abs(place.x - grabbed.x)}px` });
    });
    element.addEventListener("pointerup", (event) => {
      const { x, time } = placeOf(event);
      if (grabbed && !grabbed.pans && Math.abs(x - grabbed.x) >= LEAST_DRAG) {
        this.show([Math.min(time, grabbed.time), Math.max(time, grabbed.time)]);
      }
      letGo();
    });
    element.addEventListener("pointercancel", letGo);
    // A finger leaves as it lifts, and its reading should stay.
    element.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || this.point(null));
    element.addEventListener("dblclick", () => this.show(this.home));
    element.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.scale(Math.exp(Math.max(-50, Math.min(event.deltaY, 50)) / 150), placeOf(event).time);
    }, { passive: false });
  }
}
