// The flame graph, with callers on top. A click makes a function fill the width.
"use strict";
(() => {
  const ROW = 19;
  const holder = document.getElementById("flame");
  if (!holder) return;
  const { names, root } = benchlab.data.flame; // a node is [name's index, samples, ...callees]

  // Functions of one module share a hue.
  function colourOf(name) {
    let hash = 7;
    for (const letter of name.split(/[+!]/)[0]) hash = (hash * 31 + letter.codePointAt(0)) % 9973;
    return `hsl(${hash % 360} 60% 76%)`;
  }

  function addBox(path, left, width) {
    const [index, samples] = path[path.length - 1];
    const box = benchlab.add(holder, "div", "", names[index]);
    box.style.cssText = `left:${left}%;width:${width}%;top:${(path.length - 1) * ROW}px`;
    box.style.background = colourOf(names[index]);
    box.title = `${names[index]}: ${samples} samples, ${((100 * samples) / root[1]).toFixed(1)}%`;
    box.onclick = () => show(path);
  }

  // Returns how deep it went.
  function addTree(path, left, width) {
    const [, samples, ...callees] = path[path.length - 1];
    let depth = path.length;
    addBox(path, left, width);
    for (const callee of callees) {
      const share = (width * callee[1]) / samples;
      if (share > 0.15) depth = Math.max(depth, addTree([...path, callee], left, share));
      left += share;
    }
    return depth;
  }

  function show(path) {
    holder.replaceChildren();
    for (let depth = 1; depth < path.length; depth++) addBox(path.slice(0, depth), 0, 100);
    holder.style.height = addTree(path, 0, 100) * ROW + "px";
  }

  show([root]);
})();
