// One page of a table. Vue inserts every value as text. Headings are buttons that emit their index on the page.
export default {
  template: `
    <div class="grid-scroller" tabindex="0">
      <table>
        <thead><tr>
          <th v-for="(column, index) in columns" :class="column.classes" :title="column.tooltip" scope="col">
            <button :aria-pressed="column.isSelected" @click="$emit('column', index, $event.shiftKey)">
              <small v-if="column.letter">{{ column.letter }}</small>
              <span class="heading">{{ column.heading }}</span>
              <span v-if="column.role" class="role">{{ column.role }}</span>
              <small v-if="column.reason" class="reason">{{ column.reason }}</small>
            </button>
          </th>
        </tr></thead>
        <tbody><tr v-for="(row, index) in rows" :class="row.classes">
          <th v-if="row.number" scope="row">
            <button :aria-pressed="row.isSelected" @click="$emit('row', index, $event.shiftKey)">
              <small v-if="row.reason" class="reason" :title="row.reason">{{ row.reason }}</small> {{ row.number }}
            </button>
          </th>
          <td v-for="[text, classes] in row.cells" :class="classes">{{ text }}</td>
        </tr></tbody>
      </table>
    </div>`,
  props: { columns: Array, rows: Array },
  emits: ["column", "row"],
  mounted() {
    this.$nextTick(() => this.$el.querySelector("td.error")?.scrollIntoView({ block: "center", inline: "nearest" }));
  },
};
