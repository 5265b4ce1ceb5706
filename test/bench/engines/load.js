/** A process loads only the engine that it measures, so that no other adds to its time or its memory. */
export const loadEngine = ({ rival = "planbound" }) => import(`./${rival}.js`);
