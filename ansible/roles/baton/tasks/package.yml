---
- name: Copy the package
  ansible.builtin.copy: {src: "{{ baton_package }}", dest: /var/cache/baton.deb, mode: "0644"}

- name: Install it
  ansible.builtin.apt: {deb: /var/cache/baton.deb, install_recommends: false}
